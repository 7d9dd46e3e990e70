import { useNavigate, useParams, useSearch } from "@tanstack/react-router";

/** The `$name` part of the page's path. */
export function usePathParam(name: string): string {
  return (useParams({ strict: false }) as Record<string, string>)[name] ?? "";
}

/** State that lives in the address, so that it can be linked to and survives a reload. */
export function useSearchParam<T extends string = string>(name: string, fallback = "" as NoInfer<T>) {
  const navigate = useNavigate();
  const value = (useSearch({ strict: false }) as Record<string, T>)[name] ?? fallback;
  const set = (next: T) =>
    void navigate({
      to: ".",
      search: (now: object) => ({ ...now, [name]: next === fallback ? undefined : next }),
      replace: true,
    });
  return [value, set] as const;
}

/** pathTo`/sessions/${name}` keeps each value one part of the path. */
export function pathTo(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}
