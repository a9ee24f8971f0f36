// Calling the hub, and making elements. Every string goes into the page as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Throws an Error with the hub's message. */
export async function call(path, body, signal) {
  const key = sessionStorage.getItem("key");
  const isForm = body instanceof FormData;
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { ...(!isForm && { "Content-Type": "application/json" }), ...(key && { Authorization: `Bearer ${key}` }) },
    body: isForm ? body : body && JSON.stringify(body),
    signal,
  });
  byId("key-form").hidden = response.status !== 401;
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new Error(answer?.error?.message ?? `status ${response.status}`);
}

byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", byId("key").value.trim());
});
