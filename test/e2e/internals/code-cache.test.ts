import { expect, test } from "vitest";
import { describeLab } from "../../support/lab/index.js";

const FILE = ".cache/mooring/code/ls";

describeLab("the code cache", (lab) => {
  test("is reused while it is sound, and replaced when it is damaged or others could have written it", async () => {
    const laptop = await lab.client("laptop");
    await laptop.must(["mooring", "--help"]);
    expect(await laptop.exists(".cache")).toBe(false);

    const isRewrittenAfter = async (change: string): Promise<boolean> => {
      // The link keeps the old file's inode from being used again.
      await laptop.must(`${change}; ln -f ${FILE} before`);
      expect(await laptop.json(["ls", "--cached"])).toMatchObject({ threads: [] });
      return (await laptop.sh(`test ${FILE} -ef before`)).status !== 0;
    };
    await laptop.json(["ls", "--cached"]);
    expect(await isRewrittenAfter("true")).toBe(false);
    expect(await isRewrittenAfter(`printf damage | dd of=${FILE} bs=1 seek=20000 conv=notrunc`)).toBe(true);
    expect(await isRewrittenAfter(`truncate -s 1 ${FILE}`)).toBe(true);
    expect(await isRewrittenAfter(`chmod g+w ${FILE}`)).toBe(true);
    expect(await isRewrittenAfter("true")).toBe(false);
  });
});
