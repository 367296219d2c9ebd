/** A library with what version 4 of the compiled format added: preconditions and a list of producers. */
export const vault = `import { dependsOnTool, precondition, toolify, toolset } from 'toolwright';

export const byCard = toolify((card: string) => card);
export const byPhone = toolify((phone: string) => phone);

@toolset({ prefix: 'vault' })
@precondition('The holder is known.', ({ holder }) => holder !== 'stranger')
export class Vault {
  @toolify
  @dependsOnTool([byCard, byPhone], 'holder')
  @precondition('The box exists.', ({ box }) => box < 10)
  open(box: number, holder: string) {
    return holder + box;
  }
}
`;

/** Plain JavaScript that calls the tool `name` of a `Vault`, and prints how each call ended. */
export const useVault = (from: string, toolset: string, name: string) => `
import { byCard, byPhone } from 'bank-tools';
import { ${toolset} } from '${from}';
import { Toolbox } from 'toolwright';
const box = new Toolbox({ tools: [new ${toolset}(), byCard, byPhone] });
const calls = [{ box: 1, holder: { phone: 'p' } }, { box: 1, holder: { card: 'stranger' } }, { box: 11, holder: { card: 'c' } }];
for (const args of calls) console.log(await box.call('${name}', args).catch(({ message }) => message.split(': ')[1]));
`;

export const vaultRun = 'p1\nThe holder is known.\nThe box exists.\n';
