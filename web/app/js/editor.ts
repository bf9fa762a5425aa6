// One cell's CodeMirror editor, as the Rust page drives it.

import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, type Extension, Prec } from "@codemirror/state";
import { EditorView, drawSelection, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { type Ask, assistance } from "./assist";
import { type Language, highlighter, languages } from "./languages";

interface Mark {
  line: number;
  severity: "error" | "warning";
  message: string;
}

type Command = "run" | "run-and-advance" | "previous" | "next";

const fromPage = Annotation.define<true>();

export class Editor {
  private readonly view: EditorView;
  private readonly settings = new Compartment();
  /** Texts that we reported and the page has yet to hand back. They must not undo newer typing. */
  private reported: string[] = [];

  constructor(
    parent: HTMLElement,
    source: string,
    onChange: (source: string) => void,
    onCommand: (command: Command) => void,
    private readonly ask: Ask,
  ) {
    const send = (command: Command, applies: (view: EditorView) => boolean = () => true) => {
      return (view: EditorView): boolean => {
        if (!applies(view)) return false;
        onCommand(command);
        return true;
      };
    };
    const isAt = (view: EditorView, position: number): boolean => {
      const { main } = view.state.selection;
      return main.empty && main.head === position;
    };
    this.view = new EditorView({
      parent,
      doc: source,
      extensions: [
        Prec.highest(
          keymap.of([
            { key: "Shift-Enter", run: send("run-and-advance") },
            { key: "Mod-Enter", run: send("run") },
          ]),
        ),
        keymap.of([
          { key: "ArrowUp", run: send("previous", (view) => isAt(view, 0)) },
          { key: "ArrowDown", run: send("next", (view) => isAt(view, view.state.doc.length)) },
          { key: "Tab", run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
          ...searchKeymap,
          indentWithTab,
        ]),
        history(),
        drawSelection(),
        indentOnInput(),
        indentUnit.of("    "),
        bracketMatching(),
        highlightSelectionMatches({ minSelectionLength: 2 }),
        syntaxHighlighting(highlighter),
        EditorState.allowMultipleSelections.of(true),
        this.settings.of([]),
        EditorView.updateListener.of((update) => {
          if (!update.docChanged || update.transactions.some((change) => change.annotation(fromPage))) return;
          const text = update.state.doc.toString();
          this.reported.push(text);
          onChange(text);
        }),
      ],
    });
  }

  configure(language: Language, label: string): void {
    const code: Extension = [lineNumbers(), closeBrackets(), autocompletion(), assistance(this.ask, language)];
    this.view.dispatch({
      effects: this.settings.reconfigure([
        languages[language],
        language === "markdown" ? EditorView.lineWrapping : code,
        placeholder(language === "markdown" ? "Write Markdown. Shift+Enter shows it." : "Shift+Enter runs this cell."),
        EditorView.contentAttributes.of({
          "aria-label": label,
          "aria-description": "Escape, then Tab, leaves the editor",
          tabindex: "0",
        }),
      ]),
    });
  }

  /** Replaces only the part that differs, so that the cursor and the marks stay. */
  setSource(text: string): void {
    const echo = this.reported.lastIndexOf(text);
    this.reported = echo < 0 ? [] : this.reported.slice(echo + 1);
    const current = this.view.state.doc.toString();
    if (echo >= 0 || text === current) return;
    const shortest = Math.min(text.length, current.length);
    let from = 0;
    while (from < shortest && text[from] === current[from]) from++;
    let kept = 0;
    while (kept < shortest - from && text.at(-1 - kept) === current.at(-1 - kept)) kept++;
    const changes = { from, to: current.length - kept, insert: text.slice(from, text.length - kept) };
    this.view.dispatch({ changes, annotations: fromPage.of(true) });
  }

  setMarks(json: string): void {
    const { state } = this.view;
    const marks = (JSON.parse(json) as Mark[]).filter(({ line }) => line >= 1 && line <= state.doc.lines);
    const diagnostics = marks.map(({ line, severity, message }): Diagnostic => {
      const { from, to, text } = state.doc.line(line);
      return { from: from + text.length - text.trimStart().length, to, severity, message };
    });
    this.view.dispatch(setDiagnostics(state, diagnostics));
  }

  focus(line: number | undefined): void {
    const { doc, selection } = this.view.state;
    const anchor = line === undefined ? selection.main.head : doc.line(Math.min(Math.max(line, 1), doc.lines)).from;
    this.view.focus();
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { yMargin: 120 }) });
  }

  destroy(): void {
    this.view.destroy();
  }
}
