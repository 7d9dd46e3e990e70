import { SearchX } from "lucide-react";
import { useState } from "react";
import type { Model, Purpose } from "../../../src/roles/model-router.ts";
import { type Output, useAction, useApi } from "../../api/index.ts";
import {
  Button,
  type Column,
  compact,
  Dialog,
  duration,
  Empty,
  Loaded,
  Notice,
  ProblemNote,
  plural,
  SearchBox,
  Section,
  Table,
  useActing,
} from "../../ui/index.ts";
import { AddHost, ConnectionList } from "./connection-list.tsx";
import { WhoseSettings } from "./connections.tsx";
import { Item, Items, SettingsPage } from "./frame.tsx";

const MOST_SHOWN = 50;

const USES: Record<Purpose, { title: string; about: string; otherwise: string }> = {
  default: {
    title: "Agents",
    about: "For the agents that Purser drives.",
    otherwise: "At a vendor, each agent's own default",
  },
  title: {
    title: "Titles",
    about: "Names a session from the start of its first prompt.",
    otherwise: "Sessions get no titles",
  },
  decision: {
    title: "Decisions",
    about: "Answers Purser's own structured questions.",
    otherwise: "The same as for agents",
  },
};

export default function Models() {
  const { asService } = useActing();
  const listing = useApi("get /connections", {}, { asService });
  const models = useApi("get /models", {}, { asService });
  return (
    <SettingsPage>
      <WhoseSettings />
      <Section
        title="Routers"
        description="Where model calls go. Each call is screened and metered on its way."
        actions={listing.data && <AddHost what="router" kinds={listing.data.kinds} />}
      >
        <Loaded query={listing}>
          {({ connections }) => (
            <ConnectionList label="Routers" connections={connections.filter(({ role }) => role === "router")} />
          )}
        </Loaded>
      </Section>
      <Section
        title="Models"
        description={models.data?.routers.length === 0 && "Sign in to a router, and choose from its catalogue here."}
      >
        <Loaded query={models}>
          {({ chosen, routers }) => (
            <Items label="Models">
              {(Object.keys(USES) as Purpose[]).map((purpose) => (
                <Choice key={purpose} purpose={purpose} chosen={chosen[purpose]} mayChoose={routers.length > 0} />
              ))}
            </Items>
          )}
        </Loaded>
      </Section>
    </SettingsPage>
  );
}

function Choice({
  purpose,
  chosen,
  mayChoose,
}: {
  purpose: Purpose;
  chosen: Output<"get /models">["chosen"][Purpose];
  mayChoose: boolean;
}) {
  const { asService } = useActing();
  const [choosing, setChoosing] = useState(false);
  const { title, about, otherwise } = USES[purpose];
  const unset = useAction("delete /models/choice", { asService });
  const trial = useAction("post /models/trial", {
    asService,
    done: ({ model, milliseconds }) => `${model} answered in ${duration(milliseconds)}.`,
  });
  const which = <span className="unseen"> the model for {title.toLowerCase()}</span>;
  return (
    <Item name={title} about={about}>
      {chosen ? (
        <span className="as-typed">
          <code>{chosen.model}</code> <span className="hint">at {chosen.connection}</span>
        </span>
      ) : (
        <span className="hint">{otherwise}</span>
      )}
      {chosen && (
        <Button
          small
          title="Makes one small, real call"
          busy={trial.isPending}
          onClick={() => trial.mutate({ purpose })}
        >
          Try{which}
        </Button>
      )}
      {chosen && (
        <Button small onClick={() => unset.mutate({ purpose })}>
          Unset{which}
        </Button>
      )}
      {mayChoose && (
        <Button small onClick={() => setChoosing(true)}>
          {chosen ? "Change" : "Choose"}
          {which}
        </Button>
      )}
      {choosing && <Catalogue purpose={purpose} onClose={() => setChoosing(false)} />}
    </Item>
  );
}

const rate = (usd: number | undefined) =>
  usd === undefined ? <span className="quiet">Unknown</span> : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;

function Catalogue({ purpose, onClose }: { purpose: Purpose; onClose(): void }) {
  const { asService } = useActing();
  const [search, setSearch] = useState("");
  const catalogue = useApi("get /models", { catalogue: "true" }, { asService });
  const choose = useAction("post /models/choice", {
    asService,
    inline: true,
    done: ({ model }) => `Chose ${model}.`,
    onDone: onClose,
  });
  const columns: Column<Model & { connection: string }>[] = [
    {
      title: "Model",
      cell: ({ id, connection }) => (
        <>
          <code>{id}</code>
          <span className="second-line">{connection}</span>
        </>
      ),
    },
    {
      title: "Context",
      right: true,
      minor: true,
      cell: ({ contextTokens }) => contextTokens && compact(contextTokens),
    },
    { title: "Input", right: true, minor: true, cell: ({ price }) => rate(price?.input) },
    { title: "Output", right: true, minor: true, cell: ({ price }) => rate(price?.output) },
    {
      title: "",
      right: true,
      cell: ({ id, connection }) => (
        <Button small onClick={() => choose.mutate({ purpose, model: `${connection}:${id}` })}>
          Use
          <span className="unseen">
            {" "}
            {id} at {connection}
          </span>
        </Button>
      ),
    },
  ];
  return (
    <Dialog title={`Choose the model for ${USES[purpose].title.toLowerCase()}`} wide onClose={onClose}>
      <div className="toolbar">
        <SearchBox label="Search models" value={search} onChange={setSearch} />
        <span className="push hint minor">Prices are for a million tokens.</span>
      </div>
      <ProblemNote error={choose.error} />
      <Loaded query={catalogue}>
        {({ routers }) => {
          const words = search.toLowerCase().split(/\s+/);
          const found = routers
            .flatMap(({ connection, models = [] }) => models.map((model) => ({ ...model, connection })))
            .filter(({ id, connection }) => words.every((word) => `${connection} ${id}`.toLowerCase().includes(word)));
          return (
            <>
              {routers.map(
                ({ connection, problem }) =>
                  problem && (
                    <Notice key={connection} tone="warn" title={problem.message}>
                      {problem.fix}
                    </Notice>
                  ),
              )}
              <Table
                label="Models"
                columns={columns}
                rows={found.slice(0, MOST_SHOWN)}
                rowKey={({ id, connection }) => `${connection} ${id}`}
                empty={<Empty icon={SearchX} title="No model matches" />}
              />
              {found.length > MOST_SHOWN && (
                <p className="hint">Search to see the other {plural(found.length - MOST_SHOWN, "model")}.</p>
              )}
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}
