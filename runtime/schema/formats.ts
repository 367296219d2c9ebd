// The formats as JSON Schema 2020-12 defines them, by the grammars of RFC 3339, 5321, 1123, 3986 and 4122.
// No expression here repeats a group without a bound, so none backtracks badly or outgrows the engine's stack on long text.

import type { Format } from './schema.js';

const CLOCK = /^([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(\.\d+)?(?:z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)$/i;
const DURATION = /^P(\d+W|(?=.)(?!\d+Y\d+D)(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(?!\d+H\d+S)(\d+H)?(\d+M)?(\d+S)?)?)$/;
const OFFSET = /(z|[+-]\d\d:\d\d)$/i;
const URI =
  /^[a-z][a-z\d+.-]*:(\/\/([\w.~!$&'()*+,;=%:-]*@)?[\w.~!$&'()*+,;=%-]*(:\d*)?(?![^/?#])|(?!\/\/))[\w.~!$&'()*+,;=:@%/?-]*(#[\w.~!$&'()*+,;=:@%/?-]*)?$/i;
const BRACKETED_HOST = /^([^:]*:\/\/(?:[^/?#@]*@)?)\[([^\]]*)\](?=(?::\d*)?(?:[/?#]|$))/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){4}[\da-f]{8}$/i;

// These three give milliseconds, or NaN for text that is not in the format.

function dayOf(text: string): number {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // Engines roll 30 February over into March.
  return new Date(time).getUTCDate() === +text.slice(8) ? time : NaN;
}

function clockOf(text: string): number {
  const [, hour, minute, second, fraction = '.', sign, zoneHour = 0, zoneMinute = 0] = CLOCK.exec(text) ?? [];
  const minutes = +hour! * 60 + +minute! - (sign === '-' ? -1 : 1) * (+zoneHour * 60 + +zoneMinute);
  // A leap second can only end a day in UTC.
  if (second === '60' && (minutes + 1) % 1440 !== 0) return NaN;
  return (minutes * 60 + +second!) * 1000 + +fraction.slice(1, 4).padEnd(3, '0');
}

/**
 * Unlike `Date.parse`, this reads every `date-time`, and also one with a space or a short offset, as databases
 * write it. A leap second is read as the second after it.
 */
export function instantOf(text: string): number {
  return /[t\s]/i.test(text.charAt(10)) ? dayOf(text.slice(0, 10)) + clockOf(text.slice(11)) : NaN;
}

const isDomain = (text: string): boolean => !/[^a-z\d.-]|(^|\.)([.-]|$)|-(\.|$)/i.test(text);

const isIpv4 = (text: string): boolean => /^((25[0-5]|(2[0-4]|1\d|[1-9])?\d)(\.(?!$)|$)){4}$/.test(text);

const isIpv6 = (text: string): boolean => /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);

function isUri(text: string): boolean {
  const plain = text.replace(BRACKETED_HOST, (all, start: string, host: string) =>
    isIpv6(host) || /^v[\da-f]+\.[\w.~!$&'()*+,;=:-]+$/i.test(host) ? `${start}host` : all,
  );
  return URI.test(plain) && !/%(?![\da-f]{2})/i.test(plain);
}

function isEmail(text: string): boolean {
  const at = text.lastIndexOf('@');
  const [local, domain] = [text.slice(0, Math.max(at, 0)), text.slice(at + 1)];
  const isLocal = /^[\w!#$%&'*+/=?^`{|}~.-]+$/.test(local)
    ? !/^\.|\.(\.|$)/.test(local)
    : /^"[ !#-[\]-~]*"$/.test(local.replace(/\\[ -~]/g, '_'));
  const [, isSix, address] = /^\[(IPv6:)?(.*)\]$/i.exec(domain) ?? [];
  return isLocal && (address === undefined ? isDomain(domain) : (isSix ? isIpv6 : isIpv4)(address));
}

const TESTS: Partial<Record<Format, (text: string) => boolean>> = {
  'date-time': (text) => !Number.isNaN(instantOf(text)) && /t/i.test(text[10]!) && OFFSET.test(text),
  date: (text) => !Number.isNaN(dayOf(text)),
  time: (text) => !Number.isNaN(clockOf(text)) && OFFSET.test(text),
  duration: (text) => DURATION.test(text),
  email: isEmail,
  hostname: (text) => text.length < 254 && isDomain(text) && !/[^.]{64}/.test(text),
  ipv4: isIpv4,
  ipv6: isIpv6,
  uri: isUri,
  uuid: (text) => UUID.test(text),
};

export const isFormat = (format: Format, text: string): boolean => TESTS[format]?.(text) ?? true;
