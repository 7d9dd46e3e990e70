import { Bot, Building2, Plus } from "lucide-react";
import { type Output, useAction, useApi, useViewer } from "../../api/index.ts";
import {
  Avatar,
  Badge,
  Card,
  ConfirmButton,
  capitalised,
  Emblem,
  Field,
  Form,
  LinkButton,
  Loaded,
  plural,
  Section,
} from "../../ui/index.ts";
import { DialogButton, Item, Items, SECRET_INPUT, SettingsPage } from "./frame.tsx";

type Team = Output<"get /members">;

/** A newcomer is a member by default, and adding somebody again demotes nobody. */
const roleIn = (typed: string | undefined) => (typed === "admin" ? "admin" : undefined);

const ROLE_OPTIONS = (
  <>
    <option value="member">Member</option>
    <option value="admin">Admin</option>
  </>
);

export default function People() {
  const { isAdmin } = useViewer();
  const team = useApi("get /members", {});
  const forAdmins = (label: string, Inside: typeof MemberForm) =>
    isAdmin && (
      <DialogButton icon={Plus} label={label} title={label}>
        {(close) => <Inside onClose={close} />}
      </DialogButton>
    );
  return (
    <SettingsPage>
      <Loaded query={team}>
        {({ members, organisations, serviceAccount }) => (
          <>
            <Section
              title="Members"
              count={members.length}
              description="Each works with their own forge account, and sees only their own work."
              actions={forAdmins("Add a member", MemberForm)}
            >
              <Items label="Members">
                {members.map((member) => (
                  <Member key={member.login} {...member} />
                ))}
              </Items>
            </Section>
            <Section
              title="Organisations"
              description="Their people are members for as long as the forge says that they belong."
              actions={forAdmins("Add an organisation", OrganisationForm)}
            >
              <Items label="Organisations" empty={<Card className="quiet">None is let in.</Card>}>
                {organisations.map((organisation) => (
                  <Organisation key={`${organisation.forge} ${organisation.name}`} {...organisation} />
                ))}
              </Items>
            </Section>
            <Section
              title="Service account"
              description="What no person started acts as this account, and never as one of you."
            >
              <Items label="Service account">
                {[
                  <Item
                    key="service"
                    lead={<Emblem icon={Bot} tone={serviceAccount.length > 0 ? "accent" : "warn"} />}
                    name="service"
                    about={
                      serviceAccount
                        .map(({ connection, login }) => (login ? `${login} at ${connection}` : connection))
                        .join(" · ") || "It is signed in to nothing, so automations cannot act yet."
                    }
                  >
                    {isAdmin && (
                      <LinkButton small to="/settings/connections?as=service">
                        Its connections
                      </LinkButton>
                    )}
                    {isAdmin && (
                      <LinkButton small to="/runs?as=service">
                        Its runs
                      </LinkButton>
                    )}
                  </Item>,
                ]}
              </Items>
            </Section>
            {isAdmin && (
              <Section
                title="Signing in"
                description="With an OAuth application at the forge, people sign in there, and a token lets nobody in."
                actions={
                  <DialogButton label="Set the application" title="Set the OAuth application">
                    {(close) => <ApplicationForm onClose={close} />}
                  </DialogButton>
                }
              >
                {null}
              </Section>
            )}
          </>
        )}
      </Loaded>
    </SettingsPage>
  );
}

function Member({ login, forge, role, through }: Team["members"][number]) {
  const viewer = useViewer();
  const change = useAction("post /members/{login}/role", {
    done: ({ login, role }) => `${login} is now ${role === "admin" ? "an admin" : "a member"}.`,
  });
  const remove = useAction("delete /members/{login}", { done: ({ removed }) => `Removed ${removed}.` });
  const next = role === "admin" ? "member" : "admin";
  return (
    <Item
      lead={<Avatar name={login} />}
      name={
        <>
          {login}
          <Badge tone={role === "admin" ? "accent" : "neutral"}>{capitalised(role)}</Badge>
        </>
      }
      about={[login === viewer.login && "You", forge, through && `through ${through}`].filter(Boolean).join(" · ")}
    >
      {viewer.isAdmin && (
        <>
          <ConfirmButton
            small
            question={`Make ${login} ${next === "admin" ? "an admin" : "a member"}?`}
            confirm={`Make ${next}`}
            consequence={`An admin sees everybody's sessions and audit, lets people in and acts as the service account.${through ? ` They will stay if they leave ${through}.` : ""}`}
            onConfirm={() => change.mutate({ login, role: next })}
          >
            {`Make ${next}`}
            <span className="unseen">: {login}</span>
          </ConfirmButton>
          <ConfirmButton
            small
            question={`Remove ${login}?`}
            consequence="Their keys, sign-ins, passkeys, approvals, runs and sessions end at once. Their sessions' work and their audit stay."
            confirm="Remove"
            onConfirm={() => remove.mutate({ login })}
          >
            Remove<span className="unseen"> {login}</span>
          </ConfirmButton>
        </>
      )}
    </Item>
  );
}

function Organisation({ name, forge }: Team["organisations"][number]) {
  const { isAdmin } = useViewer();
  const remove = useAction("delete /organisations/{name}", {
    done: ({ removed, left }) => `Removed ${removed}. ${plural(left.length, "person has", "people have")} left.`,
  });
  return (
    <Item lead={<Emblem icon={Building2} />} name={name} about={forge}>
      {isAdmin && (
        <ConfirmButton
          small
          question={`Stop letting ${name} in?`}
          consequence="Those of its people who have no other way in lose their access at once."
          confirm="Remove"
          onConfirm={() => remove.mutate({ name, forge })}
        >
          Remove<span className="unseen"> {name}</span>
        </ConfirmButton>
      )}
    </Item>
  );
}

/** Asked only where there is a choice. Without it, the server takes the admin's own. */
function ForgeField() {
  const connections = useApi("get /connections", {}).data?.connections ?? [];
  const names = connections.flatMap(({ role, signIns }) => (role === "forge" ? signIns.map(({ name }) => name) : []));
  if (names.length < 2) return null;
  return (
    <Field label="Forge">
      <select name="forge">
        <option value="">The one that you signed in with</option>
        {names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  );
}

function MemberForm({ onClose }: { onClose(): void }) {
  const admit = useAction("post /members", {
    inline: true,
    done: ({ login, url }) => `${login} can now sign in at ${url}.`,
    onDone: onClose,
  });
  return (
    <Form
      action={admit}
      submit="Add"
      onCancel={onClose}
      onSubmit={({ login = "", role, forge }) => admit.mutate({ login, forge, role: roleIn(role) })}
    >
      <Field label="Login at the forge">
        <input name="login" required autoComplete="off" autoCapitalize="none" spellCheck={false} />
      </Field>
      <ForgeField />
      <Field label="Role">
        <select name="role">{ROLE_OPTIONS}</select>
      </Field>
    </Form>
  );
}

function OrganisationForm({ onClose }: { onClose(): void }) {
  const admit = useAction("post /organisations", {
    inline: true,
    done: ({ name }) => `Everybody in ${name} can now sign in.`,
    onDone: onClose,
  });
  return (
    <Form
      action={admit}
      submit="Add"
      onCancel={onClose}
      onSubmit={({ name = "", forge }) => admit.mutate({ name, forge })}
    >
      <Field label="Name at the forge">
        <input name="name" required autoComplete="off" autoCapitalize="none" spellCheck={false} />
      </Field>
      <ForgeField />
    </Form>
  );
}

function ApplicationForm({ onClose }: { onClose(): void }) {
  const set = useAction("post /application", {
    inline: true,
    done: ({ forge }) => `People at ${forge} now sign in through it.`,
    onDone: onClose,
  });
  return (
    <Form
      action={set}
      submit="Save"
      onCancel={onClose}
      onSubmit={({ clientId = "", clientSecret = "", forge }) => set.mutate({ clientId, clientSecret, forge })}
    >
      <p className="quiet as-typed">
        It replaces any that is set. Its callback URL is <code>{location.origin}/sign-in/callback</code>
      </p>
      <ForgeField />
      <Field label="Client ID">
        <input name="clientId" required autoComplete="off" spellCheck={false} />
      </Field>
      <Field label="Client secret">
        <input name="clientSecret" {...SECRET_INPUT} />
      </Field>
    </Form>
  );
}
