// Sends a form's fields in the background. Resolves to the response; a failure is shown on the page, then thrown.
const LARGEST_KEEPALIVE = 30_000; // Browsers let 64 kB in all outlive the page.

export async function post(url, fields) {
  const body = String(new URLSearchParams(fields));
  const response = await fetch(url, {
    method: "POST",
    body,
    keepalive: body.length < LARGEST_KEEPALIVE,
    signal: AbortSignal.timeout(20_000),
    headers: {
      "Content-Type": "application/x-www-form-urlencoded",
      // From the cookie, since signing in again changes it.
      "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "",
    },
  }).catch(() => null);
  const detail = { ok: Boolean(response?.ok && !response.redirected), status: response?.status };
  document.dispatchEvent(new CustomEvent("request-finished", { detail }));
  if (!detail.ok) throw Object.assign(new Error("The request failed."), detail);
  return response;
}
