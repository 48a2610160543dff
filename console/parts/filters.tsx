import { usePicked } from "../connection/live.js";
import { useTitle } from "./labels.js";

interface Field {
  label: string;
  value: string | undefined;
  onChange(value: string): void;
}

export function Choice({ label, value = "", options, onChange }: Field & { options: Record<string, string> }) {
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {Object.entries({ ...options, [value]: options[value] ?? value }).map(([name, text]) => (
        <option key={name} value={name}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function TaskChoice({ none = "All tasks", ...field }: Omit<Field, "label"> & { none?: string }) {
  const titles = usePicked().tasks.map(({ id, title }) => [id, title]);
  const chosen = useTitle(field.value);
  return (
    <Choice
      label="Task"
      options={{ "": none, ...Object.fromEntries(chosen ? [...titles, [field.value, chosen]] : titles) }}
      {...field}
    />
  );
}

export function Search({ label, value = "", hint, onChange }: Field & { hint: string }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={hint}
      spellcheck={false}
      autocapitalize="off"
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
    />
  );
}
