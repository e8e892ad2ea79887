// Server-sent events over fetch, because EventSource cannot send a bearer token.

/** Yields `{id, data}` for each whole event. `onBytes` hears keep-alive comments too. */
export async function* readEvents(response, onBytes) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let id = null;
  let data = [];
  for (;;) {
    const { value, done } = await reader.read();
    if (done) return;
    onBytes();
    // A final \r is held back: its \n may be in the next chunk.
    const lines = (rest + value).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("id:")) id = line.slice(3).trim();
      else if (line.startsWith("data:")) data.push(line.slice(5));
      else if (line === "") {
        if (data.length) yield { id, data: data.join("\n") };
        id = null;
        data = [];
      }
    }
  }
}
