import { toolify, toolset } from 'toolwright';

interface Invoice {
  id: number;
  customer: string;
  daysLate: number;
}

@toolset({ prefix: 'INVOICES' })
export class Invoices {
  readonly writtenOff: number[] = [];
  readonly reminded: number[] = [];

  /** List the open invoices. */
  @toolify()
  list(): Invoice[] {
    return Array.from({ length: 500 }, (_, id) => ({
      id,
      customer: `Customer ${id}`,
      daysLate: id % 100 === 99 ? id : id % 60,
    }));
  }

  /** Send a reminder for a late invoice. */
  @toolify({ permissions: ['write'] })
  remind(id: number): void {
    this.reminded.push(id);
  }

  /** Write off an invoice that will never be paid. */
  @toolify({ permissions: ['write'], destructive: true })
  writeOff(id: number): void {
    this.writtenOff.push(id);
  }
}

@toolset({ prefix: 'ROOMS' })
export class Rooms {
  /** Name the meeting rooms that are free on a day. */
  @toolify()
  free(day: Date): string[] {
    return day.getDay() === 1 ? [] : ['Attic'];
  }

  /** Give the number of seats in a meeting room. */
  @toolify()
  seats(room: string): number {
    return room === 'Attic' ? 6 : 12;
  }
}
