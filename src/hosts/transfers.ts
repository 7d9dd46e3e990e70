import { offlineJail } from "../sandbox/offline-jail.ts";
import { exportWork, markApplied, markUnapplied } from "../workspace/export.ts";
import { writeParcel } from "../workspace/sending/parcel.ts";
import { packOf, Uploads } from "../workspace/sending/uploads.ts";
import type { Transfers } from "./host.ts";
import type { Parts } from "./parts.ts";
import { nothingToApply } from "./problems.ts";
import { workOf } from "./work.ts";

export function createTransfers(parts: Parts): Transfers {
  const uploads = new Uploads(parts.paths.data, offlineJail);
  uploads.keepSwept();
  return {
    beginUpload: (owner, stores) => uploads.begin(owner, stores),
    writeUpload: (upload, at, bytes) => uploads.write(upload, at, bytes),
    finishUpload: (upload, manifest) => uploads.finish(upload, manifest),
    async readUpload(upload) {
      const unpacked = await uploads.read(upload);
      return { manifest: unpacked.manifest, pack: packOf(unpacked, offlineJail) };
    },
    async parcel(id, known) {
      const { record, workspace, source } = await workOf(parts, id);
      if (!workspace) throw nothingToApply(record.name);
      return writeParcel(await exportWork(workspace, source, offlineJail, known));
    },
    async markReceived(id, repositories) {
      const { workspace } = await workOf(parts, id);
      if (workspace) await (repositories ? markApplied(workspace, { repositories }) : markUnapplied(workspace));
      await parts.runner.standings.forget(id);
    },
  };
}
