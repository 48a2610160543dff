/** Whether a tool's name fits a filter, which is a name or the start of one followed by `*`. Letter case is ignored. */
export function fitsFilter(tool: string, filter: string): boolean {
  const name = tool.toLowerCase();
  const wanted = filter.toLowerCase();
  return wanted.endsWith("*") ? name.startsWith(wanted.slice(0, -1)) : name === wanted;
}
