// Written by `toolwright types`, and kept fresh by each build. Do not edit.
/* eslint-disable */
/* eslint max-lines: ["error", 3] -- so that the line above is never unused */
export {};

// prettier-ignore
declare global {
  namespace Toolwright {
    interface Tools {
      "lookupOrder": { input: { id: string }; output: { id: string; item: string; total: number; status: "paid" | "refunded" | "returned" } };
      "refundOrder": { input: { order?: string | _Arguments0 | undefined }; output: string };
      "returnOrder": { input: { address: string; order?: string | _Arguments0 | undefined }; output: string };
    }
  }
}

// prettier-ignore
type _Arguments0 = { id: string };
