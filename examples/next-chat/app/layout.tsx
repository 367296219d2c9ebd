import type { ReactNode } from 'react';

export const metadata = { title: 'Support' };

export default function Layout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body style={{ font: '16px/1.5 system-ui', margin: '2rem auto', maxWidth: '36rem' }}>{children}</body>
    </html>
  );
}
