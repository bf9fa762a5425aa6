// Syntax, for the editors and for code that is only shown.

import { python, pythonLanguage } from "@codemirror/lang-python";
import { SQLDialect, StandardSQL, sql } from "@codemirror/lang-sql";
import { Language as Grammar, LanguageSupport, defineLanguageFacet } from "@codemirror/language";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import { parser as markdownParser } from "@lezer/markdown";

export type Language = "python" | "sql" | "markdown";

const sparkSql = SQLDialect.define({
  ...StandardSQL.spec,
  backslashEscapes: true,
  doubleQuotedStrings: true,
  identifierQuotes: "`",
});

export const languages: Record<Language, LanguageSupport> = {
  python: python(),
  sql: sql({ dialect: sparkSql, upperCaseKeywords: true }),
  markdown: new LanguageSupport(new Grammar(defineLanguageFacet(), markdownParser)),
};

export const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.processingInstruction], class: "syntax-keyword" },
  { tag: [tags.string, tags.url, tags.monospace], class: "syntax-string" },
  { tag: [tags.number, tags.bool, tags.null, tags.escape], class: "syntax-constant" },
  { tag: tags.comment, class: "syntax-comment" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: "syntax-function" },
  { tag: [tags.function(tags.definition(tags.variableName)), tags.meta], class: "syntax-function" },
  { tag: [tags.typeName, tags.className], class: "syntax-type" },
  { tag: [tags.heading, tags.strong], class: "syntax-strong" },
]);

export function showCode(element: Element, code: string, language: string): void {
  const { parser } = language === "sql" ? sparkSql.language : pythonLanguage;
  const put = (text: string, className: string): void => {
    element.append(className ? Object.assign(document.createElement("span"), { className, textContent: text }) : text);
  };
  element.replaceChildren();
  highlightCode(code, parser.parse(code), highlighter, put, () => element.append("\n"));
}
