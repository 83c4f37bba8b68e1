package gk;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Loads the native libraries that are inside the jar. */
final class Libraries {
  private static final String FOLDER_PREFIX = "gk-native-";
  // Another process has long finished loading from a folder of this age.
  private static final long STALE_MILLISECONDS = 600_000;

  private static boolean loaded;

  private Libraries() {}

  static synchronized void load() {
    if (loaded) return;
    String system = System.getProperty("os.name");
    String processor = System.getProperty("os.arch");
    boolean windows = system.startsWith("Windows");
    if (!(windows || system.equals("Linux")) || !List.of("amd64", "x86_64").contains(processor)) {
      throw new UnsatisfiedLinkError(
          "gk runs on Linux and Windows for x86-64, but this is " + system + " for " + processor + ".");
    }
    try {
      if (windows) {
        removeStaleFolders();
        load("windows", "gk.dll", "gk_java.dll");
      } else {
        load("linux", "libgk.so.1", "libgk_java.so");
      }
    } catch (IOException | UnsatisfiedLinkError cause) {
      var error = new UnsatisfiedLinkError(
          "gk could not load its libraries by way of " + System.getProperty("java.io.tmpdir") + " (" + cause
              + "). Set java.io.tmpdir to a folder where files can be written and run.");
      error.initCause(cause);
      throw error;
    }
    loaded = true;
  }

  private static void load(String platform, String... names) throws IOException {
    Path folder = Files.createTempDirectory(FOLDER_PREFIX).toAbsolutePath();
    try {
      for (String name : names) {
        try (InputStream library = Libraries.class.getResourceAsStream(platform + "-x86_64/" + name)) {
          if (library == null) throw new IOException(name + " is missing from the jar");
          Files.copy(library, folder.resolve(name));
        }
        System.load(folder.resolve(name).toString());
      }
    } finally {
      remove(folder.toFile());
    }
  }

  // Windows will not delete a library that is loaded, so a later process does.
  private static void removeStaleFolders() {
    long limit = System.currentTimeMillis() - STALE_MILLISECONDS;
    File[] stale = new File(System.getProperty("java.io.tmpdir")).listFiles(
        folder -> folder.getName().startsWith(FOLDER_PREFIX) && folder.lastModified() < limit);
    for (File folder : stale == null ? new File[0] : stale) remove(folder);
  }

  private static void remove(File folder) {
    for (String name : List.of("gk_java.dll", "gk.dll", "libgk_java.so", "libgk.so.1")) {
      new File(folder, name).delete();
    }
    folder.delete();
  }
}
