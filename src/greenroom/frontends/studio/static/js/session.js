// Who is signed in. The token lasts as long as the tab; a new tab asks the open ones for it.
import { shelf, store } from "./store.js";

const tab = shelf("sessionStorage");
const tabs = new BroadcastChannel("greenroom");

export const session = {
  token: store(tab.read("token")),
  refusal: store(""),

  begin(token) {
    tab.write("token", token);
    session.token.set(token);
  },

  end(refusal = "") {
    if (session.next) return;
    session.refusal.set(refusal);
    session.begin(null);
  },

  /** Takes up the token of a server that is starting again with another project, once that knows it. */
  async handOver(token, seconds) {
    session.next = token;
    const isKnown = () => fetch("v1/status", { headers: { Authorization: `Bearer ${token}` } }).then(({ ok }) => ok, () => false);
    for (let waited = 0; waited < seconds; waited++) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      if (await isKnown()) break;
    }
    tab.write("token", token);
    location.reload();
  },

  signOut() {
    tabs.postMessage({ signOut: true });
    session.end();
  },

  /** Trades the code in a sign-in link for the token, and takes it out of the address. */
  async followLink() {
    const code = /^#code=(.*)/.exec(location.hash)?.[1];
    if (code !== undefined) {
      history.replaceState(null, "", location.pathname);
      const sent = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ code }) };
      const answer = await fetch("studio/sign-in", sent).then((response) => response.json()).catch(() => ({}));
      if (answer.token) session.begin(answer.token);
      else session.refusal.set(answer.error?.message ?? "The server does not answer.");
    }
    if (!session.token.get()) tabs.postMessage({ wanted: true });
  },
};

tabs.onmessage = ({ data }) => {
  const token = session.token.get();
  if (data.wanted && token) tabs.postMessage({ token });
  if (data.token && !token) session.begin(data.token);
  if (data.signOut) session.end();
};
addEventListener("hashchange", () => location.hash.startsWith("#code=") && session.followLink());
