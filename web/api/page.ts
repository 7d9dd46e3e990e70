/** What the server wrote into the page that it served. */
const meta = (name: string) => document.querySelector<HTMLMetaElement>(`meta[name="purser-${name}"]`);

/** A team's server knows a browser by its cookie and a key together. One's own daemon knows it by a key. */
export const onServer = meta("site")?.content === "server";

/** The policy admits a `<style>` element only with this. */
export const styleNonce = meta("site")?.nonce ?? "";
