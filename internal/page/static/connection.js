// Asks the job for its state. The token travels only in a header, and is kept only for the life of the tab.

const timeout = 5000;
const tokenKey = 'windrow token';

// A browser that blocks storage throws at any use of it, and the token then lasts until a reload.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

let token = withStorage((storage) => storage.getItem(tokenKey)) ?? '';

export function setToken(text) {
  // A header holds bytes, which fetch takes as one character each.
  token = String.fromCharCode(...new TextEncoder().encode(text.trim()));
  withStorage((storage) => storage.setItem(tokenKey, token));
}

/** Resolves to {state}, to {locked, refused} if a token is needed, or to {failure} with the cause in words. */
export async function fetchState(span) {
  const sent = token;
  const headers = sent ? { Authorization: `Bearer ${sent}` } : {};
  try {
    const response = await fetch(`page/state?span=${span}`, { headers, redirect: 'error', signal: AbortSignal.timeout(timeout) });
    if (response.status === 401) {
      if (token === sent) setToken(''); // the reader may have typed another since
      return { locked: true, refused: sent !== '' };
    }
    return response.ok ? { state: await response.json() } : { failure: `The job answered with HTTP status ${response.status}.` };
  } catch (error) {
    return { failure: error.name === 'TimeoutError' ? 'The job is too slow to answer.' : 'The job has ended, or cannot be reached.' };
  }
}
