import { onServer, useViewer } from "../api/index.ts";
import { useSearchParam } from "./address.ts";
import { Segmented } from "./form.tsx";

/** Whether an admin has chosen to look as the service account. It lives in the address, as `as=service`. */
export function useActing() {
  const [as, setAs] = useSearchParam<"me" | "service">("as", "me");
  const mayAct = useViewer().isAdmin && onServer;
  const asService = mayAct && as === "service";
  return { mayAct, asService, setAs, query: asService ? "?as=service" : "" };
}

export function ActingChoice() {
  const { mayAct, asService, setAs } = useActing();
  const options = [
    { value: "me", label: "Mine" },
    { value: "service", label: "Service account" },
  ] as const;
  return mayAct && <Segmented label="Whose" value={asService ? "service" : "me"} options={options} onChange={setAs} />;
}
