import { lazy, Suspense } from "react";

const Rendered = lazy(() => import("./markdown-elements.tsx"));

/** A forge's or a model's text. The parser loads with the first that is shown. */
export function Markdown({ children }: { children: string }) {
  return (
    <div className="markdown">
      <Suspense fallback={<p className="as-typed">{children}</p>}>
        <Rendered text={children} />
      </Suspense>
    </div>
  );
}
