<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>gk</groupId>
  <artifactId>gk</artifactId>
  <version>@VERSION@</version>
  <description>Fast FFTs on NVIDIA GPUs and on the CPU</description>
  <licenses>
    <license>
      <name>MIT</name>
    </license>
  </licenses>
</project>
