import { EXIT, print } from "../output.js";
import { withPortal } from "../session.js";

export async function steering(cwd: string, { task }: { task?: string }): Promise<number> {
  print(await withPortal(cwd, (portal) => portal.steering({ taskSession: task })));
  return EXIT.ok;
}
