// The part of `npm run lint` that Biome lacks: it finds rings of files, but not of folders.
import { folderRings } from './folder-rings.ts';

for (const imports of folderRings(process.cwd())) {
  console.error(
    ['These folders import each other. Move code until they import one way:', ...imports].join(
      '\n  ',
    ),
  );
  process.exitCode = 1;
}
