import { render } from "preact";
import { App } from "./app.tsx";
import { followAddress } from "./state/address.ts";
import { enter } from "./state/api.ts";
import { connect } from "./state/connection.ts";

// A double click is one wish. Its second click may land on whatever the first one put under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target as Element).closest("button, a")) return;
    event.stopPropagation();
    event.preventDefault();
  },
  { capture: true },
);

await followAddress((code) => enter(code).then(connect));
connect();
render(<App />, document.body);
