// The code editor. Its colours are the book's CSS variables, so it follows the theme.
import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { HighlightStyle, bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--tr-purple)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--tr-red)" },
  { tag: tags.string, color: "var(--tr-green)" },
  { tag: tags.comment, color: "var(--tr-grey)", fontStyle: "italic" },
  { tag: tags.function(tags.definition(tags.variableName)), color: "var(--tr-blue)" },
]);

/**
 * Put an editor in the place of a text area, with its text, its label, and its focus if it has that.
 * @param {HTMLTextAreaElement} area
 * @param {{edited: () => void, run: () => void}} on
 */
export function replace(area, on) {
  const run = () => (on.run(), true);
  const view = new EditorView({
    doc: area.value,
    selection: { anchor: area.selectionStart, head: area.selectionEnd },
    extensions: [
      [pythonLanguage, syntaxHighlighting(colours), bracketMatching(), indentUnit.of("    "), indentOnInput()],
      [history(), lineNumbers()],
      keymap.of([{ key: "Shift-Enter", run }, { key: "Mod-Enter", run }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ "aria-label": area.getAttribute("aria-label") ?? "", tabindex: "0" }),
      EditorView.updateListener.of((update) => {
        if (update.transactions.some((step) => step.docChanged && !step.annotation(Transaction.remote))) on.edited();
      }),
    ],
  });
  const hadFocus = document.activeElement === area;
  area.replaceWith(view.dom);
  if (hadFocus) view.focus();
  return {
    get value() {
      return view.state.doc.toString();
    },
    set value(text) {
      const changes = { from: 0, to: view.state.doc.length, insert: text };
      view.dispatch({ changes, annotations: [Transaction.remote.of(true), isolateHistory.of("full")] });
    },
  };
}
