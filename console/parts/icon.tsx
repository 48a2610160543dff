const PATHS = {
  approvals: "M8 1.8l5 1.8v4.2c0 3-2 5.2-5 6.4-3-1.2-5-3.4-5-6.4V3.6zM5.8 7.9l1.6 1.6 2.9-3",
  tasks:
    "M4.5 2v8.5M4.5 10.5a1.7 1.7 0 100 3.4 1.7 1.7 0 000-3.4zM11.5 2.6a1.7 1.7 0 100 3.4 1.7 1.7 0 000-3.4zM11.5 6c0 3-7 1.5-7 4.5",
  traces: "M1.5 8.5h3L6.3 3l3.4 10 1.8-4.5h3",
  artifacts: "M3.5 1.8H9l3.5 3.5v8.9h-9zM9 1.8v3.5h3.5M6 8.5h4M6 11h4",
  catalog: "M2.5 2.5h4.3v4.3H2.5zM9.2 2.5h4.3v4.3H9.2zM2.5 9.2h4.3v4.3H2.5zM9.2 9.2h4.3v4.3H9.2z",
  steering: "M8 1.8a6.2 6.2 0 100 12.4A6.2 6.2 0 008 1.8zM10.5 5.5L9.2 9.2l-3.7 1.3 1.3-3.7z",
  bell: "M3 11.5h10l-1.2-1.8V6.3a3.8 3.8 0 00-7.6 0v3.4zM6.7 13.8h2.6",
  theme: "M13.5 9.5A5.8 5.8 0 016.5 2.5a5.8 5.8 0 107 7z",
  leave: "M6.5 2.5H3v11h3.5M6.5 8h7M11 5.5L13.5 8 11 10.5",
  back: "M10 3.5L5.5 8l4.5 4.5",
  open: "M6 3.5L10.5 8 6 12.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
