import { print } from "../output.js";
import { withPortal } from "../session.js";

export async function steering(cwd: string, { task }: { task?: string }): Promise<void> {
  print(await withPortal(cwd, (portal) => portal.steering({ taskSession: task })));
}
