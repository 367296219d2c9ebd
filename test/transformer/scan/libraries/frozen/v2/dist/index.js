import { DryRunOutcome, ProviderMetadata, toolify } from 'toolwright';
export const seen = [];
export class Bank {
    static metadata = new ProviderMetadata({ name: 'bank', displayName: 'Bank', version: '1.0.0', description: 'A bank.' });
    /**
     * Find an account.
     * @param iban Its number.
     */
    find(/** @minLength 3 */ iban) {
        return { iban, opened: new Date(0) };
    }
    /** List bookings. */
    list({ since, limit = 10 }, ...kinds) {
        return [since.getUTCFullYear(), limit, ...kinds].join();
    }
    balance() {
        return { cents: 5, ledger: 'internal' };
    }
    /** Send money. */
    pay(cents, account, pin, speed, dryRun, context) {
        if (dryRun)
            return new DryRunOutcome({ tool: 'pay', plans: [{ operation: 'pay', target: account.iban }] });
        return `${cents} ${account.opened.getUTCFullYear()} ${pin} ${speed} ${context.threadId}`;
    }
    ;
    static "~toolwright" = { "~toolwright": 2, tools: [{ method: "find", name: "BANK_find", data: '{"entry":{"id":"bank-tools/src/index.ts#Bank.find","name":"BANK_find","description":"Find an account.","hash":"03372450734c04f8","inputSchema":{"type":"object","properties":{"iban":{"type":"string","minLength":3,"description":"Its number."}},"required":["iban"],"additionalProperties":false},"outputSchema":{"type":"object","properties":{"iban":{"type":"string","pattern":"^[A-Z]{2}\\\\d+$"},"opened":{"type":"string","format":"date-time"}},"required":["iban","opened"],"additionalProperties":false},"permissions":["read"],"tags":["read","money"],"destructive":false,"dryRunCapable":false,"toolset":"bank-tools/src/index.ts#Bank","dependencies":[]},"parameters":["iban"],"output":{"type":"object","properties":{"iban":{"type":"string","pattern":"^[A-Z]{2}\\\\d+$"},"opened":{"type":"string","format":"date-time","native":"Date"}},"required":["iban","opened"],"additionalProperties":false},"shortName":"find"}', guard: h => v => v != null && typeof v["iban"] == "string" && (v["iban"].length >= 5 || h.lengthOf(v["iban"]) >= 3) && h.sizeOf(v) === 1 }, { method: "list", name: "BANK_bookings", data: '{"entry":{"id":"bank-tools/src/index.ts#Bank.list","name":"BANK_bookings","description":"List bookings.","hash":"528312006ff80b9a","inputSchema":{"type":"object","properties":{"since":{"type":"string","format":"date-time"},"limit":{"type":"number","maximum":50,"default":10},"kinds":{"type":"array","items":{"type":"string","enum":["in","out"]}}},"required":["since"],"additionalProperties":false},"outputSchema":{"type":"string"},"permissions":["read"],"tags":["read","money"],"destructive":false,"dryRunCapable":false,"toolset":"bank-tools/src/index.ts#Bank","dependencies":[]},"parameters":[{"fields":["since","limit"]},{"spread":"kinds"}],"input":{"type":"object","properties":{"since":{"type":"string","format":"date-time","native":"Date"},"limit":{"type":"number","maximum":50},"kinds":{"type":"array","items":{"type":"string","enum":["in","out"]}}},"required":["since"],"additionalProperties":false},"shortName":"bookings"}', guard: h => v => v != null && typeof v["since"] == "string" && h.isFormat("date-time", v["since"]) && h.sizeOf(v) === 1 + (h.isNumber(v["limit"]) && v["limit"] <= 50) + (v["kinds"] !== void 0) && (v["kinds"] === void 0 || h.isArray(v["kinds"]) && v["kinds"].every(v => (v === "in" || v === "out"))) }, { method: "balance", name: "BANK_balance", data: '{"entry":{"id":"bank-tools/src/index.ts#Bank.balance","name":"BANK_balance","description":"","hash":"255385e41adda88b","inputSchema":{"type":"object","properties":{},"required":[],"additionalProperties":false},"outputSchema":{"type":"object","properties":{"cents":{"type":"number"}},"required":["cents"],"additionalProperties":false},"permissions":["read"],"tags":["read","money"],"destructive":false,"dryRunCapable":false,"toolset":"bank-tools/src/index.ts#Bank","dependencies":[]},"parameters":[],"shortName":"balance"}', guard: h => v => v != null && h.sizeOf(v) === 0 }, { method: "pay", name: "BANK_pay", data: '{"entry":{"id":"bank-tools/src/index.ts#Bank.pay","name":"BANK_pay","description":"Send money.","hash":"b79d25d80d6532e7","inputSchema":{"type":"object","properties":{"cents":{"type":"number"}},"required":["cents"],"additionalProperties":false},"outputSchema":{"type":"string"},"permissions":["write"],"tags":["write","money"],"destructive":false,"dryRunCapable":true,"toolset":"bank-tools/src/index.ts#Bank","dependencies":[{"kind":"tool","arg":"account","tool":"bank-tools/src/index.ts#Bank.find","resultScope":"invocation"},{"kind":"privateData","arg":"pin","key":"pin"},{"kind":"interrupt","arg":"speed","prompt":"How fast?","inputType":"choice","choices":["normal","instant"]}]},"parameters":["cents","account","pin","speed","dryRun","context"],"context":["context"],"injected":{"account":{"schema":{"type":"object","properties":{"iban":{"type":"string","pattern":"^[A-Z]{2}\\\\d+$"},"opened":{"type":"string","format":"date-time","native":"Date"}},"required":["iban","opened"],"additionalProperties":false}},"speed":{"schema":{"type":"string","enum":["normal","instant"]}}},"shortName":"pay","names":{"bank-tools/src/index.ts#Bank.find":"BANK_find"}}', guard: h => v => v != null && h.isNumber(v["cents"]) && h.sizeOf(v) === 1 }], marked: { "find": { "beforeExecute": () => void seen.push('hook'), }, "list": {}, "balance": {}, "pay": { handlers: { "speed": () => 'instant', }, }, }, };
}
export const rate = toolify({ "~toolwright": 2, body: function rate() {
        return 2;
    }, name: "rate", data: '{"entry":{"id":"bank-tools/src/index.ts#rate","name":"rate","description":"","hash":"bd997a3c40895140","inputSchema":{"type":"object","properties":{},"required":[],"additionalProperties":false},"outputSchema":{"type":"number"},"permissions":["read"],"tags":["read"],"destructive":false,"dryRunCapable":false,"dependencies":[]},"parameters":[]}', guard: h => v => v != null && h.sizeOf(v) === 0, });
/** A receipt. */
export class Receipt {
    cents;
    rate;
    run() {
        return this.cents * this.rate;
    }
    ;
    static "~toolwright" = { "~toolwright": 2, tool: { name: "receipt", data: '{"entry":{"id":"bank-tools/src/index.ts#Receipt","name":"receipt","description":"A receipt.","hash":"2b187f31931d45d0","inputSchema":{"type":"object","properties":{"cents":{"type":"number"}},"required":["cents"],"additionalProperties":false},"outputSchema":{"type":"number"},"permissions":["read"],"tags":["read"],"destructive":false,"dryRunCapable":false,"dependencies":[{"kind":"tool","arg":"rate","tool":"bank-tools/src/index.ts#rate","resultScope":"invocation"},{"kind":"awaitFor","tool":"bank-tools/src/index.ts#Bank.balance","timing":"after","instanceControl":"each"}]},"parameters":[],"fields":["cents","rate"],"injected":{"rate":{"schema":{"type":"number"}}},"names":{"bank-tools/src/index.ts#rate":"rate","bank-tools/src/index.ts#Bank.balance":"BANK_balance"}}', guard: h => v => v != null && h.isNumber(v["cents"]) && h.sizeOf(v) === 1, }, };
}
