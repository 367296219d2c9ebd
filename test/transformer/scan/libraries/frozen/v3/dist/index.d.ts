import { DryRunOutcome, ProviderMetadata, type ToolContext } from 'toolwright';
export declare const seen: string[];
export interface Account {
    /** @pattern ^[A-Z]{2}\d+$ */
    iban: string;
    opened: Date;
}
export declare class Bank {
    static metadata: ProviderMetadata;
    /**
     * Find an account.
     * @param iban Its number.
     */
    find(/** @minLength 3 */ iban: string): Account;
    /** List bookings. */
    list({ since, limit }: {
        since: Date; /** @maximum 50 */
        limit?: number;
    }, ...kinds: ('in' | 'out')[]): string;
    balance(): unknown;
    /** Send money. */
    pay(cents: number, account: Account, pin: string, speed: 'normal' | 'instant', dryRun: boolean, context: ToolContext): string | DryRunOutcome;
}
export declare const rate: import("toolwright").Tool<() => number>;
/** A receipt. */
export declare class Receipt {
    cents: number;
    rate: number;
    run(): number;
}
export declare const pay: import("toolwright").Tool<(cents: number) => {
    cents: number;
}>;
export declare const statement: import("toolwright").Tool<() => AsyncGenerator<number, string, unknown>>;
export declare const scan: import("toolwright").Tool<() => string>;
export declare const payee: import("toolwright").Schema<{
    since: Date;
    limits?: [number, number];
}>;
