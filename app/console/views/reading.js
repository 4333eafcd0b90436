// How the service read the files, with a way to correct each column.
import { fill, h } from "../lib/dom.js";
import { counted, number, text } from "../lib/format.js";
import { warnings } from "../parts/feedback.js";
import { classTag, facts, select, table } from "../parts/layout.js";

const USES = [
  ["number", "Number"],
  ["boolean", "Yes or no"],
  ["category", "Category"],
  ["text", "Text"],
  ["date", "Date"],
  ["vector", "List of numbers"],
  ["id", "Row id"],
  ["ignore", "Left out"],
];
const DATE_ORDERS = { dmy: "day first", mdy: "month first", ymd: "year first" };
const MOST_CLASSES = 30;
const MOST_CHOICES = 50;
const FIRST_COLUMNS = 8;
const FEW_COLUMNS = 32;
const COLUMNS_PER_STEP = 100;

export function summary(inspection) {
  const { task, target, classes, class_counts, data, columns, image_shape } = inspection;
  return [
    facts(
      [
        ["Labeled", number(data.labeled)],
        ["Unlabeled", number(data.unlabeled)],
        image_shape ? ["Pictures", image_shape.join(" × ")] : ["Columns", number(columns.length)],
        classes ? ["Classes", number(classes.length)] : ["Task", task],
        ["Label column", target ?? "–"],
      ],
      "dl.figures",
    ),
    classes &&
      h(
        "div.row",
        classes
          .slice(0, MOST_CLASSES)
          .map((label, index) =>
            h("span.chip", classTag(classes, label), h("span.muted", number(class_counts[index]))),
          ),
      ),
    warnings(inspection.warnings),
  ];
}

/** The service's question about data that can be read in several ways, with a button for each. */
export function question({ title, detail, field, choices }, onanswer) {
  const answer = (choice) =>
    h("button.button", { type: "button", onclick: () => onanswer(field, choice) }, text(choice));
  // Of very many columns, the label is most often the first or the last.
  const offered =
    choices.length > MOST_CHOICES ? choices.toSpliced(10, choices.length - 20) : choices;
  return h(
    "div.notice.question",
    { role: "alert" },
    field === "target"
      ? [
          h("strong", "Which column holds the labels?"),
          h("p.muted", "Choose it here, or type its name in the settings."),
        ]
      : [h("strong", title), h("p", detail)],
    h("div.row", offered.map(answer)),
  );
}

/** The last list stays up when a correction is refused, so that it can be taken back. */
export function columnList(onchange) {
  const corrections = new Map();
  const rows = h("div.stack");
  const search = h("input", {
    type: "search",
    placeholder: "Find a column",
    "aria-label": "Find a column",
    hidden: true,
    oninput: draw,
  });
  let columns = [];
  let shown = FIRST_COLUMNS;

  function draw() {
    const focused = rows.contains(document.activeElement) && document.activeElement.ariaLabel;
    const matches = columns.filter(({ name }) =>
      name.toLowerCase().includes(search.value.toLowerCase()),
    );
    const hidden = matches.length - shown;
    fill(
      rows,
      table("Columns", ["Column", "Read as", ">Missing"], matches.slice(0, shown).map(row)),
      hidden > 0 &&
        h(
          "button.button",
          { type: "button", onclick: showMore },
          `Show ${counted(Math.min(hidden, COLUMNS_PER_STEP), "more column")}`,
        ),
    );
    [...rows.querySelectorAll("select")].find((menu) => menu.ariaLabel === focused)?.focus();
  }

  function showMore() {
    shown += COLUMNS_PER_STEP;
    draw();
  }

  function row({ name, use, note, missing }) {
    const menu = select(
      { "aria-label": `Read ${name} as`, onchange: () => correct(name, menu.value) },
      USES,
      corrections.get(name) ?? use,
    );
    return [[h("bdi", name), h("div.muted.small", note)], menu, h("span.muted", number(missing))];
  }

  function correct(name, use) {
    if (use === "id") corrections.delete(named("id")[0]);
    corrections.set(name, use);
    onchange();
  }

  const named = (wanted) =>
    [...corrections].filter(([, use]) => use === wanted).map(([name]) => name);

  return {
    element: h("div.stack", search, rows),
    options: () => ({
      id_column: named("id")[0],
      ignore: named("ignore"),
      column_types: Object.fromEntries(
        [...corrections].filter(([, use]) => use !== "id" && use !== "ignore"),
      ),
    }),
    show({ columns: features, left_out, id_column, ...formats }) {
      const unused = left_out.filter(({ name }) => name !== id_column);
      const order = new Map(columns.map(({ name }, index) => [name, index]));
      // What is left out comes first, as it most needs a look. A corrected column keeps its place.
      columns = [
        ...(id_column ? [{ name: id_column, use: "id" }] : []),
        ...unused.map(({ name, reason }) => ({ name, use: "ignore", note: reason })),
        ...features.map((column) => ({
          ...column,
          use: column.type,
          note: noteOn(column, formats),
        })),
      ].sort((a, b) => (order.get(a.name) ?? -1) - (order.get(b.name) ?? -1));
      search.hidden = columns.length <= FEW_COLUMNS;
      if (search.hidden) shown = FEW_COLUMNS;
      draw();
    },
  };
}

function noteOn({ type, size, unit }, { decimal, date_order }) {
  if (type === "vector") return counted(size, "number");
  if (type === "date") return DATE_ORDERS[date_order];
  const notes = [unit && `in ${unit}`, type === "number" && decimal === "," && "decimal comma"];
  return notes.filter(Boolean).join(", ");
}
