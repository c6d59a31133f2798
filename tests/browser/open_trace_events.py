#!/usr/bin/env python3
"""Opens trace-event JSON in the engine of Chromium's Performance panel, and prints the processes and slices it finds.

    tests/browser/open_trace_events.py run.json
"""

import json
import sys
import tempfile
from pathlib import Path

from inspect_page import Browser

READ = """async events => {
  const {TraceModel} = await import(location.href);
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(events);
  const trace = model.parsedTrace().data ?? model.parsedTrace();
  const slices = {};
  for (const [pid, process] of trace.Renderer.processes) {
    const counts = slices[trace.Meta.processNames.get(pid).args.name.split(' on ')[0]] = {};
    for (const thread of process.threads.values())
      for (const slice of thread.entries.filter(entry => entry.dur > 0)) counts[slice.name] = (counts[slice.name] ?? 0) + 1;
  }
  return slices;
}"""


def main() -> None:
    events = json.loads(Path(sys.argv[1]).read_text())["traceEvents"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            browser.open_tab()
            browser.load("devtools://devtools/bundled/models/trace/trace.js")
            reply = browser.call("Runtime.evaluate", expression=f"({READ})({json.dumps(events)})",
                                 awaitPromise=True, returnByValue=True)
        finally:
            browser.close()
    if "exceptionDetails" in reply:
        sys.exit(json.dumps(reply["exceptionDetails"]))
    print(json.dumps(reply["result"]["value"]))


if __name__ == "__main__":
    main()
