// Completion, signatures and docstrings. The page answers from the running session.

import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { EditorView, type Tooltip, hoverTooltip, keymap, showTooltip } from "@codemirror/view";
import type { Language } from "./languages";

interface Answers {
  complete: { prefix: string; options: { label: string; kind: string; detail: string }[] };
  help: { signature: string; documentation: string };
}

/** Takes the text before the cursor. Gives `null` while the session is busy or has no answer. */
export type Ask = <Kind extends keyof Answers>(question: Kind, before: string) => Promise<Answers[Kind] | null>;

export function assistance(ask: Ask, language: Language): Extension {
  const autocomplete = async (context: CompletionContext): Promise<CompletionResult | null> => {
    const isWanted = context.explicit || context.matchBefore(/[\p{L}_][\p{L}\p{N}_]*|[\p{L}_)\]]\d*\.|[([,] ?["']/u);
    if (!isWanted || syntaxTree(context.state).resolveInner(context.pos, -1).name.includes("Comment")) return null;
    const answer = await ask("complete", context.state.sliceDoc(0, context.pos));
    if (!answer) return null;
    const options = answer.options.map(({ label, kind, detail }) => ({ label, detail, type: kind }));
    return { from: Math.max(context.pos - answer.prefix.length, 0), options };
  };
  const completion = EditorState.languageData.of(() => [{ autocomplete }]);
  return language === "python" ? [completion, docstrings(ask), signatures(ask)] : completion;
}

async function describe(ask: Ask, state: EditorState, end: number, withDoc: boolean): Promise<Tooltip | null> {
  const description = await ask("help", state.sliceDoc(0, end));
  if (!description) return null;
  const doc = withDoc ? description.documentation : (description.documentation.split("\n\n")[0] ?? "");
  const dom = Object.assign(document.createElement("div"), { className: "docstring", role: "tooltip" });
  dom.append(Object.assign(document.createElement("code"), { textContent: description.signature }));
  if (doc) dom.append(Object.assign(document.createElement("pre"), { textContent: doc }));
  return { pos: end, above: true, create: () => ({ dom }) };
}

function docstrings(ask: Ask): Extension {
  return hoverTooltip(async ({ state }, position, side) => {
    const { name, from, to } = syntaxTree(state).resolveInner(position, side);
    const tooltip = name === "VariableName" || name === "PropertyName" ? await describe(ask, state, to, true) : null;
    return tooltip && { ...tooltip, pos: from, end: to };
  });
}

const setSignature = StateEffect.define<Tooltip | null>();

const signature = StateField.define<Tooltip | null>({
  create: () => null,
  update(tooltip, change) {
    for (const effect of change.effects) if (effect.is(setSignature)) return effect.value;
    return tooltip && callAround(change.state) === tooltip.pos ? tooltip : null;
  },
  provide: (field) => showTooltip.from(field),
});

/** Where the innermost argument list around the cursor opens. */
function callAround(state: EditorState): number | undefined {
  const { head } = state.selection.main;
  for (let node = syntaxTree(state).resolveInner(head, -1); node.parent; node = node.parent) {
    if (node.name === "ArgList" && (head < node.to || node.lastChild?.name !== ")")) return node.from;
  }
  return undefined;
}

function signatures(ask: Ask): Extension {
  const show = async (view: EditorView, withDoc: boolean): Promise<void> => {
    const call = callAround(view.state);
    const tooltip = call === undefined ? null : await describe(ask, view.state, call, withDoc);
    if (tooltip && callAround(view.state) === call) view.dispatch({ effects: setSignature.of(tooltip) });
  };
  const hide = (view: EditorView): boolean => {
    if (view.state.field(signature)) view.dispatch({ effects: setSignature.of(null) });
    return false;
  };
  return [
    signature,
    EditorView.updateListener.of(({ view, state, transactions }) => {
      if (!state.field(signature) && transactions.some((change) => change.isUserEvent("input.type"))) {
        const { head } = state.selection.main;
        if ("(,".includes(state.sliceDoc(head - 1, head))) void show(view, false);
      }
    }),
    EditorView.domEventHandlers({ blur: (_event, view) => hide(view) }),
    keymap.of([
      { key: "Escape", run: hide },
      { key: "Mod-Shift-Space", run: (view) => Boolean(show(view, true)) },
    ]),
  ];
}
