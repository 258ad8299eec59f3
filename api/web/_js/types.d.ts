// The JSON of the public API, as far as the page reads it.

export type Cell = string | number | boolean | null;
export type Column = { name: string; type: string };
export type Warning = { kind: string; message: string };
export type Shape = { measures: Record<string, string>; ranking: "all" | "top" | null; ranked_by: string | null };
export type Result = {
  shape?: Shape | null;
  result_id: string;
  sql: string;
  columns: Column[];
  rows: Cell[][];
  truncated: boolean;
  warnings?: (Warning | string)[];
  source?: string;
  as_of?: string | null;
};
export type Page = Result & { offset: number; total_rows: number; complete: boolean };

export type ChartType = "bar" | "line" | "area" | "scatter" | "pie" | "histogram";
export type Chart = { type: ChartType; x: string; y: string[]; series?: string; title?: string };
export type Option = {
  name: string;
  source: string;
  column: string;
  count: number;
  context: Record<string, string>;
  database?: string;
  at_least?: boolean;
};
export type Figure = {
  text: string;
  status: "found" | "derived" | "unverified";
  result_id?: string;
  start?: number;
  end?: number;
  row?: string;
  reason?: "contradicted" | "not_found";
  expected?: number;
  note?: string;
};

/** `home`, the place that holds it, and `project`, that of the conversation that sees it, are set by the page. */
type Held = { in_project?: boolean; home?: string; project?: string | null };
export type Table = Held & {
  hidden?: string[];
  sql?: string;
  sql_source?: string;
  error?: string;
  name: string;
  source: string;
  rows: number | null;
  columns: Column[];
  notes: string[];
  warnings: Warning[];
  file: string;
  label: string | null;
  sheet: string | null;
  members?: string[];
};
export type SheetOptions = {
  header_row: number | null;
  date_order: string | null;
  decimal_mark: string | null;
  column_types: Record<string, string>;
  sheet: string | null;
  encoding: string | null;
  delimiter: string | null;
  skip_rows: number[];
  keep_rows: number[];
  fill_down: string[];
  hidden: string[] | null;
  visible: string[];
};
export type ReadOptions = SheetOptions & { sheets: Record<string, Partial<SheetOptions>> };
export type FileRow = {
  number: number;
  cells: string[];
  role: "header" | "data" | "left_out" | "blank";
  reason: string | null;
};
export type FileRows = { total_rows: number; offset: number; rows: FileRow[]; flagged: FileRow[] };
export type DataFile = Held & {
  name: string;
  size: number;
  kind: string;
  origin: string;
  options: ReadOptions;
  version: string;
};
export type Tables = { tables: Table[]; files: DataFile[]; suggestions: string[] };
export type Instruction = { id: string; text: string };
export type Holdings = Omit<Tables, "suggestions"> & {
  suggestions?: string[];
  instructions?: Instruction[];
  project_instructions?: Instruction[];
  project?: string | null;
};
export type SavedQuestion = { id: string; question: string; sql: string; source: string; chart: Chart | null };
export type ProjectSummary = { id: string; name: string };
export type Project = ProjectSummary & Holdings & { instructions: Instruction[]; questions: SavedQuestion[] };

/** A chunk of the stream, or a part of a stored message. Its other fields depend on `type`. */
// biome-ignore lint/suspicious/noExplicitAny: the fields are those of the AI SDK's protocol
export type Part = { type: string } & Record<string, any>;
/** `status` is that of a request which failed, and is set by the page. */
export type Outcome = { ending?: string; error?: string; needs?: string; saved?: boolean; status?: number };
export type Message = { id: string; role: string; parts: Part[]; metadata?: Outcome & { picked?: string } };
export type Asking = { text: string; suggested?: boolean; ask_model?: boolean; choice?: { id: string; index: number } };
export type Question = Asking & { id: string };
export type Summary = { id: string; title: string; updated_at: string; project?: string | null };
export type History = {
  messages: Message[];
  before: number | null;
  running: boolean;
  replacing: { message_id: string; question: Message } | null;
};
export type Session = Summary & Tables & Holdings & History & { project_questions?: SavedQuestion[] };

export type Database = {
  name: string;
  dialect: string | null;
  status: "connecting" | "ready" | "unavailable";
  problem: string | null;
  removable: boolean;
};

export type Health = {
  model: string | null;
  provider: string;
  access: "local" | "token" | "visitor" | "signed-out" | "closed";
  name: string | null;
  identity: string | null;
  can_sign_in: boolean;
  can_set_key: boolean;
  can_connect: boolean;
  has_databases: boolean;
  notices: string[];
  max_upload_bytes: number;
  direct_upload_above: number | null;
};

export type Plotly = {
  react(element: HTMLElement, data: object[], layout: object, config: object): Promise<unknown>;
  toImage(figure: object, options: object): Promise<string>;
};
