import { url } from "./state.js";

export const apiUrl = (name, query) => url(`/api/${name}`, query);

export const get = (name, query) => request(apiUrl(name, query));

export function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  return request(apiUrl(name), { method: "POST", headers, body: JSON.stringify(body) });
}

export const remove = (name, query) => request(apiUrl(name, query), { method: "DELETE" });

async function request(target, options) {
  const response = await fetch(target, options).catch(() => {
    throw new Error("the Observer doesn't answer");
  });
  if (response.status === 401) location.reload(); // The same URL then gives the login page.
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
