import { useId } from "react";
import { type Output, useApi, useViewer } from "../../api/index.ts";
import { capitalised, Field } from "../../ui/index.ts";

export type Summary = Output<"post /automations/check">;

type Values = Record<string, string | undefined>;

/** Takes any repository, and offers those that Purser knows. */
export function RepositoryField({ hint, required }: { hint?: string; required?: boolean }) {
  const known = useId();
  const repositories = useApi("get /repositories", {}).data ?? [];
  return (
    <Field label={required ? "Repository" : "Repository (optional)"} hint={hint}>
      <input
        name="place"
        list={known}
        required={required}
        placeholder="https://host/owner/name"
        autoComplete="off"
        spellCheck={false}
      />
      <datalist id={known}>
        {repositories.map(({ connection, path, url }) => (
          <option key={`${connection}/${path}`} value={url ?? `${connection}/${path}`} />
        ))}
      </datalist>
    </Field>
  );
}

/** Where an automation is to act. */
export function PlaceFields({ automation: { needs }, hint }: { automation: Summary; hint?: string }) {
  const { isAdmin } = useViewer();
  const chats = useApi("get /chats", {}, { enabled: isAdmin }).data ?? [];
  return (
    <>
      <RepositoryField required={needs.repository} hint={hint} />
      {isAdmin && (needs.channel || chats.length > 0) && (
        <Field label={needs.channel ? "Chat channel" : "Chat channel (optional)"}>
          <input
            name="channel"
            required={needs.channel}
            placeholder={`${chats[0]?.connection ?? "host"}/channel`}
            spellCheck={false}
          />
        </Field>
      )}
    </>
  );
}

/** One left empty has its default. With `optional`, also one that has none, as a switch may give it. */
export function InputFields({ automation, optional }: { automation: Summary; optional?: boolean }) {
  return Object.entries(automation.inputs).map(([name, { type, description, choices, default: usual }]) => {
    const offered = choices ?? (type === "boolean" ? [true, false] : undefined);
    const common = { name: `input.${name}`, required: usual === undefined && !optional };
    return (
      <Field key={name} label={capitalised(name.replaceAll("_", " "))} hint={description}>
        {offered ? (
          <select {...common}>
            <option value="">{usual === undefined ? "Choose…" : `Default (${usual})`}</option>
            {offered.map((choice) => (
              <option key={`${choice}`}>{`${choice}`}</option>
            ))}
          </select>
        ) : (
          <input {...common} placeholder={usual?.toString()} inputMode={type === "number" ? "decimal" : undefined} />
        )}
      </Field>
    );
  });
}

export function ProfileField() {
  const profiles = useApi("get /profiles", {}).data?.profiles ?? [];
  if (profiles.length === 0) return null;
  return (
    <Field label="Profile" hint="It gives the agent, the budget and the highest mode.">
      <select name="profile">
        <option value="">The automation's own</option>
        {profiles.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  );
}

export function termsIn({ place, channel, profile, ...values }: Values) {
  const inputs = Object.entries(values).flatMap(([key, value]) =>
    key.startsWith("input.") && value !== undefined ? [[key.slice("input.".length), value] as const] : [],
  );
  return { place, channel, profile, inputs: Object.fromEntries(inputs) };
}
