// A photo needs a token, which an <img> cannot send. So it is fetched, and shown from a data: address.

/** The address at which the pages' policy lets the body of `response` be shown. */
export async function addressOfPhoto(response) {
  const blob = await response.blob();
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: reject });
    reader.readAsDataURL(blob);
  });
}
