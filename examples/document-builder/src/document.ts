import { dependsOnAwaitFor, requiresProducerReference, toolify, toolset } from 'toolwright';

export interface Block {
  kind: 'heading' | 'paragraph' | 'quote';
  /** The id of a draft. */
  draft: string;
}

const MARKDOWN = { heading: '# ', paragraph: '', quote: '> ' };

/** Text is written once, then placed by its id, so it cannot change on the way. */
@toolset({ prefix: 'doc' })
export class Document {
  readonly #drafts = new Map<string, string>();
  readonly #blocks: Block[] = [];

  /**
   * Write one piece of text.
   * @param text Plain text. @minLength 1 @maxLength 2000
   */
  @toolify({ permissions: ['write'] })
  compose(text: string): { id: string; words: number } {
    const id = `draft-${this.#drafts.size + 1}`;
    this.#drafts.set(id, text);
    return { id, words: text.split(/\s+/).length };
  }

  /** Add drafts to the end of the document, in order. */
  @toolify({ permissions: ['write'] })
  @requiresProducerReference('blocks[].draft', () => Document.prototype.compose, { from: 'id' })
  place(blocks: Block[]): { blocks: number } {
    return { blocks: this.#blocks.push(...blocks) };
  }

  /** Finish the document. */
  @toolify({ finalTool: true })
  @dependsOnAwaitFor(() => Document.prototype.place, { instanceControl: 'all' })
  render(): string {
    return this.#blocks.map(({ kind, draft }) => MARKDOWN[kind] + this.#drafts.get(draft)).join('\n\n');
  }
}
