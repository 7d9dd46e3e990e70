import { useMutation } from "@tanstack/react-query";
import { Fingerprint } from "lucide-react";
import { use } from "react";
import { ViewerContext } from "../../api/viewer.ts";
import { Button, Card, LinkButton, Loaded, Notice, Page, ProblemNote, pathTo, usePathParam } from "../../ui/index.ts";
import { type CreationOptions, createPasskey, post, signatureFor, useView } from "./link-calls.ts";

export default function EnrolmentPage() {
  const link = pathTo`/enrol/${usePathParam("token")}`;
  const view = useView<{ name: string; isFirst: boolean }>(link, () => false);
  const isSignedIn = use(ViewerContext) !== undefined;
  const vouch = useMutation({ mutationFn: async () => post<CreationOptions>(link, "vouch", await signatureFor(link)) });
  const add = useMutation({
    mutationFn: async () => post(link, "add", await createPasskey(vouch.data ?? (await post(link, "challenge")))),
  });
  return (
    <Page title={view.data ? `Add a passkey called ${view.data.name}` : "Add a passkey"} width="narrow">
      {add.isSuccess ? (
        <div role="status">
          <Notice
            tone="good"
            action={
              isSignedIn && (
                <LinkButton small to="/settings/passkeys">
                  Your passkeys
                </LinkButton>
              )
            }
          >
            The passkey was added. You can close this page.
          </Notice>
        </div>
      ) : (
        <Loaded query={view}>
          {({ isFirst }) => {
            const step = isFirst || vouch.isSuccess ? add : vouch;
            return (
              <Card className="stack">
                {isFirst ? (
                  <p>
                    From then on, only a passkey can approve, add or remove passkeys, or lower <code>authority</code>. A
                    terminal no longer can. Add a second one afterwards, in case you lose this one.
                  </p>
                ) : (
                  <p>
                    First confirm with a passkey that you already have, then create the new one. It will be able to
                    approve anything. Go on only if you asked for this link yourself.
                  </p>
                )}
                <ProblemNote error={step.error} />
                <div className="actions">
                  <Button variant="primary" icon={Fingerprint} busy={step.isPending} onClick={() => step.mutate()}>
                    {step === add ? "Create the passkey" : "Confirm with a passkey"}
                  </Button>
                </div>
              </Card>
            );
          }}
        </Loaded>
      )}
    </Page>
  );
}
