export declare const byCard: import("toolwright").Tool<(card: string) => string>;
export declare const byPhone: import("toolwright").Tool<(phone: string) => string>;
export declare class Vault {
    open(box: number, holder: string): string;
}
