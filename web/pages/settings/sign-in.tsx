import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { isPassingTrouble } from "../../../src/roles/forge.ts";
import { call, type Output, queries, useAction, useApi, useViewer } from "../../api/index.ts";
import { Button, commandLine, ExternalLink, Field, Form, ProblemNote, toast, useActing } from "../../ui/index.ts";
import { SECRET_INPUT } from "./frame.tsx";

type Kind = Output<"get /connections">["kinds"][number];

type SignedIn = Output<"post /sign-in/token">;

const greeting = ({ connection, login, notes }: SignedIn) =>
  [`Signed in to ${connection}${login ? ` as ${login}` : ""}.`, ...notes].join(" ");

/** Signs in to the connection `known`, or else to a host of one of `kinds`. */
export function SignInForm({
  known,
  kinds = [],
  onClose,
}: {
  known?: { id: string; asksUser: boolean };
  kinds?: Kind[];
  onClose(): void;
}) {
  const { asService } = useActing();
  const { serverUrl } = useViewer();
  const [kind, setKind] = useState(kinds[0]);
  const [host, setHost] = useState(known?.id ?? kind?.usualHost ?? "");
  const target = { name: host, provider: kind?.id };
  const options = useApi("post /sign-in/options", { target }, { asService, enabled: host !== "" }).data;
  const signIn = useAction("post /sign-in/token", { asService, inline: true, done: greeting, onDone: onClose });
  const byCode = useAction("post /sign-in/device", { asService });
  if (byCode.data) return <DeviceCode target={target} device={byCode.data} onClose={onClose} />;

  function choose(id: string) {
    const chosen = kinds.find((each) => each.id === id);
    setKind(chosen);
    setHost(chosen?.usualHost ?? "");
  }
  const hint = (
    <>
      It is stored encrypted, and no session ever sees it.{" "}
      {options?.tokenUrl && <ExternalLink href={options.tokenUrl}>Make one</ExternalLink>}
    </>
  );
  return (
    <Form
      action={signIn}
      submit="Sign in"
      onCancel={onClose}
      onSubmit={({ token = "", username, host: name = host }) =>
        signIn.mutate({ target: { ...target, name }, token, username })
      }
    >
      {kinds.length > 1 && (
        <Field label="Kind">
          <select value={kind?.id} onChange={({ target }) => choose(target.value)}>
            {kinds.map(({ id, title }) => (
              <option key={id} value={id}>
                {title}
              </option>
            ))}
          </select>
        </Field>
      )}
      {!known && (
        <Field label="Host" hint={kind?.hostHint}>
          <input
            key={kind?.id}
            name="host"
            required
            defaultValue={kind?.usualHost ?? ""}
            placeholder="host.example.com"
            spellCheck={false}
            onBlur={({ target }) => setHost(target.value.trim())}
          />
        </Field>
      )}
      {(known ?? kind)?.asksUser && (
        <Field label="User name (optional)">
          <input name="username" autoComplete="off" />
        </Field>
      )}
      <Field label="Token" hint={hint}>
        <input name="token" {...SECRET_INPUT} />
      </Field>
      {options?.apps?.saved && (
        <Button busy={byCode.isPending} onClick={() => byCode.mutate({ target })}>
          Sign in through your App instead
        </Button>
      )}
      {options?.apps && !options.apps.saved && (
        <p className="hint">
          To sign in through an App, run{" "}
          <code>{commandLine([...(asService ? ["service"] : []), "login", options.connection], serverUrl)}</code> in a
          terminal.
        </p>
      )}
    </Form>
  );
}

function DeviceCode({
  target,
  device,
  onClose,
}: {
  target: { name: string };
  device: Output<"post /sign-in/device">;
  onClose(): void;
}) {
  const { asService } = useActing();
  const { data, error } = useQuery({
    queryKey: ["device code", device.deviceCode],
    queryFn: () => call("post /sign-in/device/poll", { target, device }, { asService }),
    // The forge is not to be asked sooner or more often than it says, and the person is in its tab meanwhile.
    initialData: { intervalSeconds: device.intervalSeconds },
    staleTime: "static",
    refetchIntervalInBackground: true,
    refetchInterval: ({ state: { data, error } }) =>
      !data?.signedIn && (!error || isPassingTrouble(error)) && Math.max(data?.intervalSeconds ?? 0, 1) * 1000,
  });
  const finish = useEffectEvent((signedIn: SignedIn) => {
    toast(greeting(signedIn));
    void queries.invalidateQueries();
    onClose();
  });
  useEffect(() => data.signedIn && finish(data.signedIn), [data.signedIn]);
  return (
    <>
      <p>
        Enter this code at <ExternalLink href={device.verificationUrl}>{device.verificationUrl}</ExternalLink>
      </p>
      <p className="device-code">{device.userCode}</p>
      <ProblemNote error={error} />
    </>
  );
}
