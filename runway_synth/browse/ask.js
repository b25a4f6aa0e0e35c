export const $ = (selector) => document.querySelector(selector);

// With a body, this is a POST.
export async function ask(url, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, body && post);
  if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
  return response.json();
}

addEventListener("unhandledrejection", ({ reason }) => {
  $("[role=status]").textContent = `The server didn't answer: ${reason.message}`;
});
