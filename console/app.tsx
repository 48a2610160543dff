import { useCell } from "./cell.js";
import { access } from "./connection/session.js";
import { ConsentPage } from "./consent.js";
import { Banner } from "./parts/states.js";
import { useRoute, withQuery } from "./route.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";

export function App() {
  const now = useCell(access);
  const { view, query } = useRoute();
  if (now.state === "in" && view === "connect")
    return <ConsentPage path={withQuery("consent", query)} session={now.session} />;
  if (now.state === "in") return <Shell session={now.session} />;
  if (now.state === "out") return <SignIn />;
  return now.fault ? <Banner fault={now.fault} /> : null;
}
