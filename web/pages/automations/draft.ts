import { useState } from "react";
import { useViewer } from "../../api/index.ts";

interface Draft {
  source: string;
  /** The version that was the latest when it was begun. */
  replaces: number;
}

/** Unsaved text is kept in this browser, so that neither a stray click nor a sign-in that lapses loses it. */
export function useDraft(name: string, saved: Draft) {
  const key = JSON.stringify(["purser-draft", useViewer().login, name]);
  const [draft, setDraft] = useState(() => {
    const kept = localStorage.getItem(key);
    return { ...(kept ? (JSON.parse(kept) as Draft) : saved), wasRestored: kept !== null };
  });
  const forget = () => localStorage.removeItem(key);
  return {
    ...draft,
    forget,
    change(source: string) {
      if (source === saved.source) forget();
      else localStorage.setItem(key, JSON.stringify({ source, replaces: draft.replaces }));
      setDraft((before) => ({ ...before, source }));
    },
    restart() {
      forget();
      setDraft({ ...saved, wasRestored: false });
    },
  };
}
