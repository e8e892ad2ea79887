"""One peer's usual pattern of a router and three specialists, untuned, with no storage, transport or tracing.

It runs in that peer's environment, and answers each line of `Load` on its input with a line of `Result`.
"""

import asyncio
import itertools
import json
import sys
import time
import warnings

import uvloop

ROUTE = "Send the customer to the right specialist."
TOOLS = {
    "orders": ["get_order", "cancel_order", "change_address"],
    "after_sales": ["request_return", "request_exchange", "refund_status"],
    "invoices": ["get_invoice", "issue_invoice", "resend_invoice"],
}


def tracking(order_id):
    return f"SF{order_id.removeprefix('SO-'):0>10}"


def tool(name):
    async def run(order_id: str) -> str:
        return json.dumps({"order_id": order_id, "status": "shipped", "tracking_number": tracking(order_id)})

    run.__name__ = run.__qualname__ = name
    run.__doc__ = f"Use to {name.replace('_', ' ')} for the customer."
    return run


TEAM = {team: [tool(name) for name in names] for team, names in TOOLS.items()}


def with_handoffs(url):
    from openai import AsyncOpenAI

    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled

    set_tracing_disabled(True)
    model = OpenAIChatCompletionsModel("stub", AsyncOpenAI(base_url=url, api_key="none"))
    team = [
        Agent(name=name, instructions=f"Handle {name}.", model=model, tools=[*map(function_tool, tools)])
        for name, tools in TEAM.items()
    ]
    top = Agent(name="triage", instructions=ROUTE, model=model, handoffs=team)

    async def turn(text):
        return (await Runner.run(top, text)).final_output

    return turn


def with_output_functions(url):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("stub", provider=OpenAIProvider(base_url=url, api_key="none"))

    def handoff(name, tools):
        agent = Agent(model, instructions=f"Handle {name}.", tools=tools)

        async def run(query: str) -> str:
            return (await agent.run(query)).output

        run.__name__ = name
        return run

    top = Agent(model, instructions=ROUTE, output_type=[handoff(*each) for each in TEAM.items()])

    async def turn(text):
        return (await top.run(text)).output

    return turn


def with_agents_as_tools(url):
    import strands
    from openai import AsyncOpenAI
    from strands.models.openai import OpenAIModel

    model = OpenAIModel(client=AsyncOpenAI(base_url=url, api_key="none"), model_id="stub")

    async def ask(prompt, tools, text):
        agent = strands.Agent(model=model, system_prompt=prompt, tools=tools, callback_handler=None)
        return str(await agent.invoke_async(text))

    def as_tool(name, functions):
        tools = [*map(strands.tool, functions)]

        async def run(query: str) -> str:
            return await ask(f"Handle {name}.", tools, query)

        run.__name__, run.__doc__ = name, f"Handle {name}."
        return strands.tool(run)

    team = [as_tool(*each) for each in TEAM.items()]
    return lambda text: ask(ROUTE, team, text)


def with_supervisor(url):
    from langchain_openai import ChatOpenAI
    from langgraph.prebuilt import create_react_agent
    from langgraph_supervisor import create_supervisor

    model = ChatOpenAI(model="stub", base_url=url, api_key="none")
    team = [create_react_agent(model, tools, name=name, prompt=f"Handle {name}.") for name, tools in TEAM.items()]
    top = create_supervisor(team, model=model, prompt=ROUTE).compile()

    async def turn(text):
        return (await top.ainvoke({"messages": [("user", text)]}))["messages"][-1].content

    return turn


PATTERNS = {
    "openai-agents": with_handoffs,
    "pydantic-ai": with_output_functions,
    "strands": with_agents_as_tools,
    "langgraph": with_supervisor,
}


async def measure(turn, load, serials):
    places = asyncio.Semaphore(load["at_once"])

    async def one(number, order_id):
        await asyncio.sleep(number * load["gap"])
        async with places:
            started = time.perf_counter()
            reply = await turn(f"Where is my order {order_id}?")
            if tracking(order_id) not in reply:
                raise ValueError(f"not the answer for {order_id}: {reply}")
            return time.perf_counter() - started

    before = time.process_time()
    seconds = await asyncio.gather(*(one(number, f"SO-{next(serials)}") for number in range(load["turns"])))
    return {"seconds": seconds, "cpu": {"peer": time.process_time() - before}}


async def main(name, url):
    warnings.simplefilter("ignore")
    turn, serials = PATTERNS[name](url), itertools.count(1_000_000)
    while line := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(await measure(turn, json.loads(line), serials)), flush=True)


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
