import "./styles/theme.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/views.css";
import "./styles/review.css";
import { render } from "preact";
import { App } from "./app.js";
import { startSession } from "./connection/session.js";
import { applyTheme } from "./preferences.js";

applyTheme();
startSession();
render(<App />, document.body);
