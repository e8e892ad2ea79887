# One image for every service, with this directory's workspace in it. See docs/going-live.md.
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/switchdesk \
 && /opt/switchdesk/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[mcp]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home switchdesk \
 && install -d -o switchdesk -g switchdesk /data
COPY --from=build /opt/switchdesk /opt/switchdesk
COPY --chown=10001:10001 switchdesk.toml /workspace/switchdesk.toml
COPY --chown=10001:10001 contracts /workspace/contracts
COPY --chown=10001:10001 agents /workspace/agents
ENV PATH=/opt/switchdesk/bin:$PATH
ENV SWITCHDESK_WORKSPACE=/workspace
ENV SWITCHDESK_DATA_DIR=/tmp/switchdesk
WORKDIR /workspace
USER 10001:10001
CMD ["switchdesk", "--help"]
