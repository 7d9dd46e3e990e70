/** Assigning a bot such as Copilot sets it to work, with a reach of its own. */
export const isAgent = (login: unknown) => /copilot|\[bot\]/i.test(String(login));
