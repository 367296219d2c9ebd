// The formats as JSON Schema 2020-12 defines them, by the grammars of RFC 3339, 5321, 1123, 3986 and 4122.
// No expression here repeats a group, so none backtracks badly or outgrows the engine's stack on long text.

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

function isIpv4(text: string): boolean {
  const parts = text.split('.', 5);
  return parts.length === 4 && parts.every((part) => /^(0|[1-9]\d*)$/.test(part) && +part < 256);
}

function isIpv6(text: string): boolean {
  const last = text.lastIndexOf(':') + 1;
  const halves = (isIpv4(text.slice(last)) ? `${text.slice(0, last)}0:0` : text).split('::', 3);
  const groups = halves.flatMap((half) => (half ? half.split(':', 9) : []));
  const isWhole = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return isWhole && groups.every((group) => /^[\da-f]{1,4}$/i.test(group));
}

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

export function isFormat(format: Format, text: string): boolean {
  switch (format) {
    case 'date-time':
      return !Number.isNaN(instantOf(text)) && /t/i.test(text[10]!) && OFFSET.test(text);
    case 'date':
      return !Number.isNaN(dayOf(text));
    case 'time':
      return !Number.isNaN(clockOf(text)) && OFFSET.test(text);
    case 'duration':
      return DURATION.test(text);
    case 'email':
      return isEmail(text);
    case 'hostname':
      return text.length < 254 && isDomain(text) && !/[^.]{64}/.test(text);
    case 'ipv4':
      return isIpv4(text);
    case 'ipv6':
      return isIpv6(text);
    case 'uri':
      return isUri(text);
    case 'uuid':
      return UUID.test(text);
    default:
      return true;
  }
}
