// The server writes, and escapes, all the markup. This only fetches it and puts it in place.

const byId = (id) => document.getElementById(id);
const outcomesKept = 4;

// load returns the document at url, or throws the server's reason.
async function load(url, options) {
  const response = await fetch(url, options);
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return new DOMParser().parseFromString(text, "text/html");
}

// show takes what has changed from a fresh page, and keeps the keyboard's place.
function show(fresh) {
  for (const region of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (!next || next.innerHTML === region.innerHTML) continue;
    const focused = region.contains(document.activeElement) && document.activeElement.id;
    region.replaceChildren(...next.childNodes);
    if (focused) (byId(focused) ?? region.querySelector("button"))?.focus({ preventScroll: true });
  }
}

let timer;
let latest = 0;

// refresh reads the figures, and goes on doing so while the tab is in view.
async function refresh() {
  clearTimeout(timer);
  if (document.hidden) return;
  const turn = ++latest;
  const fresh = await load(`/?lang=${document.documentElement.lang}`).catch(() => null);
  if (turn !== latest) return; // a later read has begun
  byId("stale").hidden = fresh !== null;
  if (fresh) show(fresh);
  timer = setTimeout(refresh, document.body.dataset.refresh);
}

// onSubmit posts a form without leaving the page, and shows a failure in notice.
function onSubmit(form, notice, use = () => {}) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const url = event.submitter?.getAttribute("formaction") ?? form.action;
    const body = new URLSearchParams(new FormData(form, event.submitter));
    notice.textContent = "";
    form.classList.add("busy");
    try {
      use(await load(url, { method: "POST", body }));
    } catch (error) {
      notice.textContent = error.message;
    }
    form.classList.remove("busy");
    refresh();
  });
}

function setUpPlayground(form) {
  const outcomes = byId("outcomes");
  onSubmit(form, byId("call-error"), (reply) => {
    outcomes.prepend(reply.querySelector(".outcome"));
    outcomes.children[outcomesKept]?.remove();
  });
  byId("feature").addEventListener("change", ({ target }) => {
    for (const fields of form.querySelectorAll("[data-feature]")) {
      fields.hidden = fields.disabled = fields.dataset.feature !== target.value;
    }
  });
}

for (const form of document.querySelectorAll(".switch")) onSubmit(form, byId("switch-error"));
if (byId("playground")) setUpPlayground(byId("playground"));
document.addEventListener("visibilitychange", refresh);
timer = setTimeout(refresh, document.body.dataset.refresh);
