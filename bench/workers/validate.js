import { pathToFileURL } from 'node:url';

const { default: isValid } = await import(pathToFileURL(process.argv[2]).href);
const samples = JSON.parse(process.argv[3]);

const BATCH = 20_000;

/** Nanoseconds for one value, after as long again to warm up. */
function time(originals, expected) {
  // Distinct objects, so that no answer can be kept from one turn of the loop to the next.
  const values = Array.from({ length: 256 }, (_, index) =>
    JSON.parse(JSON.stringify(originals[index % originals.length])),
  );
  const measure = () => {
    const start = performance.now();
    let count = 0;
    for (; performance.now() - start < 400; count += BATCH) {
      for (let index = 0; index < BATCH; index += 1) {
        if (isValid(values[index & 255]) !== expected) throw new Error('Wrong answer.');
      }
    }
    return ((performance.now() - start) * 1e6) / count;
  };
  measure();
  return measure();
}

console.log(JSON.stringify({ valid: time(samples.valid, true), invalid: time(samples.invalid, false) }));
