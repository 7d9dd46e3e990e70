import type { PAGE_KEY_FIELD } from "../src/server/api/protocol.ts";

// This is no module, so it can import no value.
const FIELD: typeof PAGE_KEY_FIELD = "purser-key";

// Every page loads this on its own before the first paint, so that a chosen theme never flashes the other.
document.documentElement.dataset.theme = localStorage.getItem("purser-theme") ?? "system";

// Signing in to a server can lead to any page, the plain ones too, with the page's key in the fragment.
const key = new URLSearchParams(location.hash.slice(1)).get(FIELD);
if (key && /^\w+$/.test(key)) {
  localStorage.setItem(FIELD, key);
  history.replaceState(null, "", location.pathname + location.search);
}
addEventListener("formdata", (event) => {
  const isPosted = (event.target as HTMLFormElement).getAttribute("method") === "post";
  if (isPosted) (event as FormDataEvent).formData.set(FIELD, localStorage.getItem(FIELD) ?? "");
});
