import { useCell } from "./cell.js";
import { access } from "./connection/session.js";
import { Banner } from "./parts/states.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";

export function App() {
  const now = useCell(access);
  if (now.state === "in") return <Shell session={now.session} />;
  if (now.state === "out") return <SignIn />;
  return now.fault ? <Banner fault={now.fault} /> : null;
}
